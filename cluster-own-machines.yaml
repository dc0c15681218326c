# A cluster of your own Linux machines, on a private network. Fill in the addresses, the user and the key; then, from
# this folder:
#   ray up cluster-own-machines.yaml
cluster_name: rl-summ
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/rl-summ  # Ray copies it to the head, which starts the workers: make a key for this alone.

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
  - cd ~/rl-summ && .venv/bin/pip install --quiet -c constraints.txt -e . ray==2.61.0
  - cd ~/rl-summ && .venv/bin/pip list --format=freeze --exclude rl-summ | cut -d+ -f1 >versions.txt
worker_setup_commands:
  - cd ~/rl-summ && .venv/bin/pip install --quiet -c versions.txt -e .
  # Name the workers that learn, with spaces between; the others sample. With none named, every worker does both.
  - >-
    learners="192.0.2.12";
    read -r _ _ address _ <<<"$SSH_CONNECTION";
    case " $learners " in
    "  ") echo '{"rollout": 1, "learner": 1}';;
    *" $address "*) echo '{"learner": 1}';;
    *) echo '{"rollout": 1}';;
    esac >~/rl-summ/roles.json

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
