# A cluster on AWS. Set up the image, the security group and the head's role as docs/cluster.md shows; then, from here:
#   ray up cluster.yaml
cluster_name: rl-summ
auth_mode: token
max_workers: 8
idle_timeout_minutes: 10

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # `ray down` deletes the machines and their disks.
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:  # Drives the jobs and keeps the prepared data. It offers no CPU, so nothing else is put on it.
    resources: {CPU: 0}
    node_config:
      <<: &machine
        ImageId: ami-FILL-IN
        SecurityGroupIds: [sg-FILL-IN]  # Without a group of your own, Ray makes one that opens SSH to the world.
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}}
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: rl-summ-head}  # Without a role of your own, Ray grants it all of EC2 and S3.
  rollout:  # Prepares data, samples episodes, computes rewards and validates. Losing one costs only time.
    min_workers: 0
    max_workers: 4  # A GPU keeps up with about eight runners. The other CPUs are for preparing data and for searches.
    resources: {CPU: 16, rollout: 1}
    node_config:
      <<: *machine
      InstanceType: c6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
  learner:  # Takes the gradients of every stage.
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1, learner: 1}
    node_config:
      <<: *machine
      InstanceType: g5.xlarge

initialization_commands:
  # A new machine's own updates may hold apt's locks for a while.
  - cloud-init status --wait; sudo apt-get update; sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv

# Nodes install the project from this checkout. Only its parts are named: Ray reads every file of a mounted folder.
file_mounts:
  ~/rl-summ/pyproject.toml: pyproject.toml
  ~/rl-summ/constraints.txt: constraints.txt
  ~/rl-summ/README.md: README.md
  ~/rl-summ/rl_summ: rl_summ
  ~/rl-summ/envs: envs
  ~/rl-summ/policies: policies
rsync_exclude: [__pycache__]
# Workers get the head's version of every package, even if they start days later.
cluster_synced_files: [~/rl-summ/versions.txt]

setup_commands:
  - test -x ~/rl-summ/.venv/bin/pip || python3 -m venv ~/rl-summ/.venv
  - grep -qs rl-summ/.venv ~/.bashrc || echo 'export PATH=~/rl-summ/.venv/bin:$PATH' >>~/.bashrc
head_setup_commands:
  - cd ~/rl-summ && .venv/bin/pip install --quiet -c constraints.txt -e . ray==2.61.0 boto3
  - cd ~/rl-summ && .venv/bin/pip list --format=freeze --exclude rl-summ | cut -d+ -f1 >versions.txt
worker_setup_commands:
  - cd ~/rl-summ && .venv/bin/pip install --quiet -c versions.txt -e .

# Each node takes the address at which SSH reached it, and its learners talk over that address's interface.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536 || ulimit -n hard; read -r _ _ address _ <<<"$SSH_CONNECTION";
    RAY_enable_autoscaler_v2=0 ray start --head --node-ip-address="$address" --port=6379
    --num-cpus=0 --num-gpus=0 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536 || ulimit -n hard; read -r _ _ address _ <<<"$SSH_CONNECTION";
    interface="$(ip -o address show to "$address" | cut -d' ' -f2)";
    GLOO_SOCKET_IFNAME="$interface" NCCL_SOCKET_IFNAME="=$interface"
    ray start --address="$RAY_HEAD_IP:6379" --node-ip-address="$address" --disable-usage-stats
    --resources="$(cat ~/rl-summ/roles.json 2>/dev/null || echo '{}')"
