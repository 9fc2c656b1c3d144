apiVersion: v2
name: usher
description: The routers of an Usher federation, one cluster's workers, or both
version: 0.1.0
appVersion: 0.1.0
