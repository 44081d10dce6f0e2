# One Claim makes a machine and joins it. Deleting the Claim has the node leave first, and destroys the machine after.
# The machine is a KubeVirt VM on another cluster; any managed resource that writes its address to a Secret will do.
# It needs that cluster's kubeconfig, and the private half of the key below:
#   kubectl create secret generic kubevirt --from-file=kubeconfig=kubevirt.yaml
#   kubectl create secret generic vm-ssh --from-file=ssh-privatekey=vm-key
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata: {name: machine, namespace: default}
spec:
  reclaimPolicy: Delete # Without this, the machine is kept.
  ssh: {user: dev, secretName: vm-ssh}
  nodes:
    - name: vm
      hostFrom: {secretKeyRef: {name: vm-connection, key: address}}
  providers:
    - package: xpkg.crossplane.io/crossplane-contrib/provider-kubernetes:v0.17.1
  manifests:
    - apiVersion: kubernetes.crossplane.io/v1alpha1
      kind: ProviderConfig
      metadata: {name: kubevirt}
      spec:
        credentials: {source: Secret, secretRef: {namespace: default, name: kubevirt, key: kubeconfig}}
    - apiVersion: kubernetes.crossplane.io/v1alpha2
      kind: Object
      metadata: {name: vm}
      spec:
        providerConfigRef: {name: kubevirt}
        readiness: {policy: DeriveFromObject}
        forProvider:
          manifest:
            apiVersion: kubevirt.io/v1
            kind: VirtualMachineInstance
            metadata: {name: vm, namespace: default}
            spec:
              domain:
                resources: {requests: {memory: 4Gi}}
                devices: {interfaces: [{name: lan, bridge: {}}]}
              networks: [{name: lan, multus: {networkName: lan}}]
              volumes:
                - {name: root, persistentVolumeClaim: {claimName: debian}}
                - name: login
                  cloudInitNoCloud:
                    userData: |
                      #cloud-config
                      users: [{name: dev, sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [YOUR PUBLIC KEY]}]
        connectionDetails:
          - apiVersion: kubevirt.io/v1
            kind: VirtualMachineInstance
            namespace: default
            name: vm
            fieldPath: status.interfaces[0].ipAddress
            toConnectionSecretKey: address
        writeConnectionSecretToRef: {namespace: default, name: vm-connection}
