# An AWS provider that logs in with its service account's token, and no stored keys. It has not been run against AWS.
# On EKS a webhook adds the token and the two variables. Here the runtime config does, so no webhook is needed.
#
# IAM must trust the cluster's issuer, which kind's default one cannot be: start the API server with a public HTTPS URL
# as --service-account-issuer, publish /.well-known/openid-configuration and the signing keys there, and add that URL to
# IAM as an OpenID Connect provider. The role then trusts system:serviceaccount:crossplane-system:provider-aws-s3.
apiVersion: devenv.crossplane.io/v1alpha1
kind: DevEnvironment
metadata:
  name: uploads
  namespace: default
spec:
  providers:
    - {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-s3:v2.9.0", runtimeConfigRef: {name: irsa-s3}}
  manifests:
    # Applied at once, and kept with the provider. The rest waits for the provider.
    - apiVersion: pkg.crossplane.io/v1beta1
      kind: DeploymentRuntimeConfig
      metadata: {name: irsa-s3}
      spec:
        serviceAccountTemplate:
          metadata: {name: provider-aws-s3}
        deploymentTemplate:
          spec:
            selector: {}
            template:
              spec:
                containers:
                  - name: package-runtime
                    env:
                      - {name: AWS_ROLE_ARN, value: "arn:aws:iam::111122223333:role/crossplane"}
                      - {name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/aws/token}
                    volumeMounts: [{name: aws-token, mountPath: /var/run/secrets/aws, readOnly: true}]
                volumes:
                  - name: aws-token
                    projected:
                      sources: [{serviceAccountToken: {audience: sts.amazonaws.com, path: token}}]
    - apiVersion: aws.upbound.io/v1beta1
      kind: ProviderConfig
      metadata: {name: irsa}
      spec:
        credentials: {source: IRSA}
    - apiVersion: s3.aws.upbound.io/v1beta1
      kind: Bucket
      metadata: {name: example-irsa-uploads} # Choose a name that no other AWS account has.
      spec:
        providerConfigRef: {name: irsa}
        forProvider: {region: eu-west-1}
