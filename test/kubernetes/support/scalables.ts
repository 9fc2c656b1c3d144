export function fleet(name, namespace, replicas) {
  const template = {
    spec: { ports: [{ name: 'default' }], template: { spec: { containers: [{ image: 'game:1' }] } } },
  };
  return { apiVersion: 'agones.dev/v1', kind: 'Fleet', metadata: { name, namespace }, spec: { replicas, template } };
}

/** Its pods stay Pending, which counts as active: there is no scheduler and no node. */
export function job(name, namespace, spec) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'game', image: 'game:1' }] } };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, namespace }, spec: { ...spec, template } };
}
