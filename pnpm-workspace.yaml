packages:
  - packages/*
  - services/*
# These ship their binaries as optional dependencies, so their install scripts have nothing to do.
ignoredBuiltDependencies:
  - "@bufbuild/buf"
  - esbuild
  - protobufjs
