program: [docker, podman, nerdctl]
valueOptions: [--context|-c, --host|-H, --config, --log-level|-l, --tlscacert, --tlscert, --tlskey, --connection, --url, --namespace, --filter,
  --identity, --root, --runroot, --runtime, --storage-driver, --storage-opt, --cgroup-manager, --tmpdir, --address]
without: [-h, --dry-run]
safeVerbs: run|exec|ps|ls|logs|build|up|images|inspect|pull|push|config|start|stop|restart|version|info
takesOperands: true
lesson: A volume holds a database's files outside the project, so no snapshot contains them.
rules:
  - name: compose-down-volumes
    program: [docker, podman, nerdctl, docker-compose, podman-compose, sail]
    subcommand: [compose down, down]
    valueOptions: [--file|-f, --project-name|-p, --project-directory, --profile, --env-file, --ansi, --progress, --parallel, --rmi, --timeout|-t]
    with: [--volumes|--volume|-v]
    takesOperands: false
    target: compose
    reason: Deletes the project's volumes, with their data.
    impact: delete the volumes of
    alternative: Leave out `--volumes`, which keeps the data.
    shouldMatch: [docker compose down -v, docker-compose -f a.yml -p shop down --volumes --remove-orphans, docker compose down $EXTRA]
    shouldPass: [docker compose down, docker compose down --volumes=false, docker compose --dry-run down -v, docker compose $FILES up -d, docker $CMD,
      docker run --rm -v data:/data alpine ls]
  - name: remove-volumes
    subcommand: [volume rm|remove|prune, system reset, machine rm|reset]
    reason: Deletes volumes, with their data.
    impact: delete {operands}
    shouldMatch: [docker volume rm data, docker --context live volume prune -af, podman system reset]
    shouldPass: [docker volume ls, docker volume inspect $NAME]
  - name: empty-volume
    program: rm
    with: [--recursive|-r|-R]
    target: volume
    reason: Deletes all the data of a named volume.
    impact: empty
    shouldMatch: ["docker run --rm -v data:/data alpine sh -c 'rm -rf /data/*'", "podman run --mount type=volume,src=data,dst=/v alpine rm -r /v/",
      "docker run -v data:/data alpine sh -c 'cd /data && rm -rf ./*'", "sudo docker run --volume=\"$NAME\":/data -w /data alpine sh -c 'rm -rf *'"]
    shouldPass: ["docker run -v data:/data alpine rm -rf /data/cache", "docker run -v data:/data:ro alpine rm -rf /data",
      "docker run -v /data alpine rm -rf /data", "docker run -v cache:/root/.npm node rm -rf dist"]
  - name: empty-volume-with-find
    program: find
    with: [-delete]
    without: [-name, -iname, -path, -regex, -mtime, -mmin, -atime, -newer, -size, -empty]
    target: volume
    reason: Deletes all the data of a named volume.
    impact: empty
    shouldMatch: ["docker run --rm -v data:/data alpine find /data -mindepth 1 -delete"]
    shouldPass: ["docker run --rm -v data:/data alpine find /data -name '*.tmp' -delete"]
  - name: compose-remove-volumes
    subcommand: compose rm
    valueOptions: [--file, --project-name|-p, --project-directory, --profile, --env-file]
    with: [--volumes|-v]
    reason: Deletes the containers' anonymous volumes, with their data.
    shouldMatch: [docker compose rm -fsv]
    shouldPass: [docker compose rm -f]
  - name: compose-v1-remove-volumes
    program: docker-compose
    subcommand: rm
    valueOptions: [--file, --project-name|-p, --project-directory, --profile, --env-file]
    with: [-v]
    reason: Deletes the containers' anonymous volumes, with their data.
    shouldMatch: [docker-compose rm -fv]
    shouldPass: [docker-compose rm -f]
  - name: delete-environment
    program: [ddev, lando, vagrant, wp-env]
    subcommand: delete|destroy
    withoutOperands: images
    reason: Deletes a development environment, with its database or disks.
    shouldMatch: [ddev delete -Oy, vagrant destroy -f]
    shouldPass: [ddev delete images, vagrant halt]
  - name: delete-virtual-machine
    program: [colima, limactl, multipass, incus, lxc, virsh, rdctl, orb, orbctl, VBoxManage]
    valueOptions: [--connect, --profile|-p]
    subcommand: [delete|purge|factory-reset|undefine|vol-delete|vol-wipe|pool-delete|unregistervm|snapshot-delete|snapshot-revert,
      storage volume delete]
    reason: Deletes a virtual machine or its storage, with the volumes in it.
    impact: delete {operands}
    shouldMatch: [colima delete, virsh undefine db --remove-all-storage]
    shouldPass: [colima stop, virsh list --all]
  - name: destroy-guest
    program: [qm, pct, govc]
    subcommand: destroy|delsnapshot|rollback|vm.destroy|datastore.rm
    irreversible: true
    reason: Deletes a guest of a hypervisor, its disks or a snapshot, or the changes since one.
    impact: affect {operands}
    shouldMatch: [qm destroy 100 --purge, govc vm.destroy web]
    shouldPass: [qm list]
  - name: prune-volumes
    subcommand: system prune
    with: [--volumes]
    reason: Deletes unused volumes, with their data.
    alternative: Leave out `--volumes`, which keeps the data.
    shouldMatch: [docker system prune -af --volumes]
    shouldPass: [docker system prune -f, docker image prune -af, docker builder prune]
  - name: remove-listed-containers
    subcommand: [rm, container rm|remove]
    operandsFrom: ["* ps *|* container ls*|* container list*", "!*filter*|!*f *=*|!* -l*|!* -ql*|!*compose*",
      "!*grep *|!* rg *|!* head*|!* tail*|!* sed *|!* jq *|!*awk *[/~=]*"]
    reason: Removes all containers, including those of other projects.
    alternative: Name the containers, or list them with `--filter`.
    shouldMatch: [docker rm -f $(docker ps -aq), docker ps -aq | xargs docker rm -f, docker ps -aq | sort | xargs docker rm -f]
    shouldPass: [docker rm -f web, docker rm $(docker ps -aq --filter name=test), docker rm -f "$NAME",
      docker ps -a | grep web | cut -c1-12 | xargs docker rm]
  - name: remove-all-containers
    subcommand: [rm, container|pod rm]
    with: [--all|-a]
    reason: Removes all containers, including those of other projects.
    shouldMatch: [podman rm -af]
    shouldPass: [podman rm web]
  - name: kube-down-volumes
    program: podman
    subcommand: kube down
    with: [--force]
    reason: Deletes the volumes of a manifest's claims, with their data.
    shouldMatch: [podman kube down --force a.yaml]
    shouldPass: [podman kube down a.yaml]
  - name: remove-swarm-object
    subcommand: [stack|service|secret|config|node rm|remove|down, swarm leave]
    reason: Removes a stack, service, secret or node from the swarm.
    impact: remove {operands}
    shouldMatch: [docker stack rm shop]
    shouldPass: [docker stack ls]
  - name: delete-remote-image
    program: [skopeo, crane, gcrane, oras, regctl]
    subcommand: [delete, manifest|tag|image|blob delete|rm]
    reason: Deletes an image from a registry.
    impact: delete {operands}
    shouldMatch: ["skopeo delete docker://a.example/shop:1", "regctl tag rm a.example/shop:1"]
    shouldPass: ["crane ls a.example/shop"]
