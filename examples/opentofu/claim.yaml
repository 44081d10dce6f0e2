# Takes its host and a VPC's id from the Secret that main.tf writes. It also needs:
#   kubectl create secret generic vm-ssh --from-file=ssh-privatekey=vm-key
# Delete the Claim before `tofu destroy`, so that the node can leave its machine.
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata: {name: tofu, namespace: default}
spec:
  ssh: {secretName: vm-ssh}
  nodes:
    - name: vm
      hostFrom: {secretKeyRef: {name: tofu-outputs, key: host}}
  manifests:
    # A managed resource takes a value in the same way, with a path such as spec.forProvider.vpcId.
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: network}
      valuesFrom:
        - {toFieldPath: data.VPC_ID, secretKeyRef: {name: tofu-outputs, key: vpc_id}}
  workloads:
    - name: app
      image: busybox:1.37
      command: [sleep, "86400"]
      terminationGracePeriodSeconds: 1
      dependsOn: [ConfigMap/network]
      envFrom: [{configMapRef: {name: network}}]
