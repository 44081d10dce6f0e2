# Hands a machine's address and a VPC's id to claim.yaml, through a Secret:
#   tofu init && tofu apply -var host=ADDRESS -var vpc_id=ID
# In your own configuration, put aws_instance.dev.public_ip and aws_vpc.dev.id in the place of the variables.
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes", version = "~> 3.1" }
  }
}

variable "host" { type = string }
variable "vpc_id" { type = string }
variable "kubeconfig" { default = "~/.kube/config" }

provider "kubernetes" {
  config_path = var.kubeconfig
}

resource "kubernetes_secret_v1" "outputs" {
  metadata {
    name      = "tofu-outputs"
    namespace = "default"
  }
  data = {
    host   = var.host
    vpc_id = var.vpc_id
  }
}
