# AWS providers on an EC2 engine host, with a bucket, a VPC and a database. This example is rendered and its ordering is
# tested, but it has not been run against AWS. It needs three Secrets:
#   kubectl create secret generic aws-credentials --from-file=credentials=aws.ini    # keys under [default]
#   kubectl create secret generic ec2-ssh --from-file=ssh-privatekey=ec2-key.pem
#   kubectl create secret generic terraform-outputs --from-literal=vm_ip=ADDRESS
# aws-irsa.yaml logs in with no stored keys.
#
# Deleting the Claim leaves all of this in AWS, where it costs money. To delete it too, first apply the Claim with
# reclaimPolicy: Delete.
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata:
  name: cloud
  namespace: default
spec:
  ssh: {user: ubuntu, secretName: ec2-ssh}
  nodes:
    - name: engine
      scopes: [engine, workloads]
      hostFrom: {secretKeyRef: {name: terraform-outputs, key: vm_ip}}
  providers:
    - {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-s3:v2.9.0"}
    - {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-ec2:v2.9.0"}
    - {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-rds:v2.9.0"}
  manifests:
    - apiVersion: aws.upbound.io/v1beta1
      kind: ProviderConfig
      metadata: {name: cloud}
      spec:
        credentials:
          source: Secret
          secretRef: {namespace: default, name: aws-credentials, key: credentials}
    - apiVersion: s3.aws.upbound.io/v1beta1
      kind: Bucket
      metadata: {name: example-cloud-uploads} # Choose a name that no other AWS account has.
      spec:
        providerConfigRef: &account {name: cloud}
        forProvider: {region: eu-west-1}
    - apiVersion: ec2.aws.upbound.io/v1beta1
      kind: VPC
      metadata: {name: cloud}
      spec:
        providerConfigRef: *account
        forProvider: {region: eu-west-1, cidrBlock: 10.60.0.0/16}
    - apiVersion: ec2.aws.upbound.io/v1beta1
      kind: Subnet
      metadata: {name: cloud-a}
      spec:
        providerConfigRef: *account
        forProvider: {region: eu-west-1, availabilityZone: eu-west-1a, cidrBlock: 10.60.1.0/24, vpcIdRef: {name: cloud}}
    - apiVersion: ec2.aws.upbound.io/v1beta1
      kind: Subnet
      metadata: {name: cloud-b}
      spec:
        providerConfigRef: *account
        forProvider: {region: eu-west-1, availabilityZone: eu-west-1b, cidrBlock: 10.60.2.0/24, vpcIdRef: {name: cloud}}
    - apiVersion: rds.aws.upbound.io/v1beta1
      kind: SubnetGroup
      metadata: {name: cloud}
      spec:
        providerConfigRef: *account
        forProvider: {region: eu-west-1, subnetIdRefs: [{name: cloud-a}, {name: cloud-b}]}
    - apiVersion: rds.aws.upbound.io/v1beta3
      kind: Instance
      metadata: {name: cloud}
      spec:
        providerConfigRef: *account
        forProvider:
          region: eu-west-1
          engine: postgres
          instanceClass: db.t4g.micro
          allocatedStorage: 20
          dbSubnetGroupNameRef: {name: cloud}
          finalSnapshotIdentifier: cloud-final
          username: app
          autoGeneratePassword: true
          passwordSecretRef: {namespace: default, name: rds-password, key: password}
        writeConnectionSecretToRef: {namespace: default, name: rds-connection}
