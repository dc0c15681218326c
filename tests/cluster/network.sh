#!/usr/bin/env bash
# Builds a laptop and some hosts on a bridge with no route out, prints "ready", and keeps them until its input ends.
#   unshare --net --pid --mount --uts --fork --kill-child --mount-proc \
#     bash network.sh CHECKOUT PYTHON SITE_PACKAGES LAPTOP_ADDRESS NAME=ADDRESS...
# Every machine has its own home and /tmp, in memory. They share the system and the project's dependencies, but not the
# project: only the laptop has a copy of the checkout.
set -euo pipefail
[[ $$ == 1 ]] || { echo "network.sh must be the first process of new namespaces" >&2; exit 2; }
export checkout=$1 python=$2 HOME=/run/home
site_packages=$3 laptop_address=$4
shift 4

# Stands in for the download of the dependencies. `ray up` installs the project itself.
make_environment() {
  "$python" -m venv --without-pip "$1"
  echo /run/dependencies >"$(echo "$1"/lib/python*/site-packages)/dependencies.pth"
  printf '#!%s\nfrom ray.scripts.scripts import main\nmain()\n' "$1/bin/python" >"$1/bin/ray"
  printf '#!%s\nfrom ray.serve.scripts import cli\ncli()\n' "$1/bin/python" >"$1/bin/serve"
  printf '#!/bin/sh\nexec %s -m pip "$@"\n' "$1/bin/python" >"$1/bin/pip"
  chmod +x "$1/bin/ray" "$1/bin/serve" "$1/bin/pip"
}

become_machine() {
  hostname "$1"
  ip link set lo up
  for folder in "$checkout" /tmp /dev/shm "$HOME"; do mount -t tmpfs tmpfs "$folder"; done
  if [[ ! -e $python ]]; then # The interpreter was in one of those folders.
    mkdir -p "$python_prefix"
    mount --bind /run/python "$python_prefix"
  fi
  mkdir "$HOME/.ssh"
  cd "$HOME"
  make_environment "$HOME/rl-summ/.venv"
}

run_host() {
  become_machine "$1"
  until ip link show eth0 &>/dev/null; do sleep 0.1; done
  ip address add "$2/24" dev eth0
  ip link set eth0 up
  cp /run/key.pub "$HOME/.ssh/authorized_keys"
  /usr/sbin/sshd -f /run/sshd_config
  touch "/run/up/$1"
  while true; do sleep 3600; done # As the host's first process, this shell reaps orphans.
}
export -f make_environment become_machine run_host

mount -t tmpfs tmpfs /run
mkdir "$HOME" /run/{dependencies,python,sshd,up}
python_prefix=$(dirname "$(dirname "$python")")
export python_prefix
mount --bind -o ro "$site_packages" /run/dependencies
mount --bind -o ro "$python_prefix" /run/python

sed -E "s|^(root:[^:]*:0:0:[^:]*):.*|\1:$HOME:/bin/bash|" /etc/passwd >/run/passwd
echo 'root:*:1::::::' >/run/shadow
{
  echo "127.0.0.1 localhost"
  for machine in "laptop=$laptop_address" "$@"; do echo "${machine#*=} ${machine%=*}"; done
} >/run/hosts
echo 'nameserver 127.0.0.1' >/run/resolver
for file in passwd shadow hosts; do mount --bind "/run/$file" "/etc/$file"; done
[[ ! -e /etc/resolv.conf ]] || mount --bind /run/resolver /etc/resolv.conf

ssh-keygen -q -t ed25519 -N '' -f /run/key
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
cat >/run/sshd_config <<CONFIG
HostKey /run/host_key
PidFile none
StrictModes no
PasswordAuthentication no
SetEnv PIP_NO_INDEX=1 PIP_NO_DEPS=1 PIP_NO_BUILD_ISOLATION=0 PIP_DISABLE_PIP_VERSION_CHECK=1 HF_HUB_OFFLINE=1 AWS_EC2_METADATA_DISABLED=true
CONFIG

ip link add bridge0 type bridge
ip address add "$laptop_address/24" dev bridge0
ip link set bridge0 up
for host in "$@"; do
  name=${host%=*}
  unshare --net --pid --mount --uts --ipc --fork --kill-child --mount-proc \
    bash -euc 'run_host "$0" "$1"' "$name" "${host#*=}" </dev/null >&2 &
  until [[ $(readlink "/proc/$!/ns/net") != "$(readlink /proc/self/ns/net)" ]]; do sleep 0.05; done
  ip link add "$name" type veth peer name eth0 netns $!
  ip link set "$name" master bridge0 up
  until [[ -e /run/up/$name ]]; do kill -0 $! && sleep 0.1 || exit 1; done
done

tar -C "$checkout" -cf /run/checkout.tar --exclude __pycache__ \
  .gitignore .rayignore README.md pyproject.toml constraints.txt cluster-own-machines.yaml rl_summ envs policies tune_configs \
  examples
become_machine laptop
tar -C "$HOME/rl-summ" -xf /run/checkout.tar
cp /run/key "$HOME/.ssh/rl-summ"
rm /run/key /run/checkout.tar

echo ready
read -r _ || true
