# Whoever reaches the scheduler or a worker can run code there. Only the cluster's own pods, the
# nightly job and the operator may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: writerid
spec:
  podSelector:
    matchLabels: {dask.org/cluster-name: writerid}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {dask.org/cluster-name: writerid}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: writerid-index}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
