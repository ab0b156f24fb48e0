self-hosted-runner:
  labels: [radv, anv, nvidia]
