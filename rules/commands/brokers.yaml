# Message brokers, and distributed storage.
without: [-h, --dry-run, "--bootstrap-server|--brokers|--server=localhost*|127.0.0.1*|*://localhost*|*://127.0.0.1*"]
takesOperands: true
rules:
  - name: kafka-delete
    program: [kafka-topics*, kafka-consumer-groups*]
    with: [--delete|--delete-offsets|--execute]
    irreversible: true
    reason: Deletes a topic with its messages, or a consumer group's offsets.
    shouldMatch: ["kafka-topics.sh --bootstrap-server a.example:9092 --delete --topic orders"]
    shouldPass: ["kafka-topics.sh --bootstrap-server localhost:9092 --delete --topic orders", kafka-topics --list]
  - name: kafka-delete-records
    program: kafka-delete-records*
    with: [--offset-json-file]
    irreversible: true
    reason: Deletes a topic's messages.
    shouldMatch: ["kafka-delete-records --bootstrap-server a.example:9092 --offset-json-file a.json"]
    shouldPass: [kafka-delete-records --version]
  - name: delete-stream
    program: [rpk, nats, pulsar-admin]
    valueOptions: [-s, -X, --context, --profile, --admin-url]
    subcommand: topic|topics|group|stream|str|consumer|kv|object|namespaces|tenants delete|del|rm|purge|trim-prefix
    reason: Deletes a topic, stream or bucket, or its messages.
    impact: delete {operands}
    shouldMatch: [rpk topic delete orders, nats stream purge ORDERS -f]
    shouldPass: [rpk topic list, "nats --server nats://localhost:4222 stream rm ORDERS"]
  - name: rabbitmq-delete
    program: [rabbitmqctl, rabbitmqadmin]
    valueOptions: [--node|-n, --vhost|-p|-V, --host|-H, --username|-u, --password]
    subcommand: [reset|force_reset|delete_*|purge_queue|forget_cluster_node|delete|purge, queues|vhosts|exchanges delete|purge]
    reason: Deletes a broker's queues, messages or users.
    shouldMatch: [rabbitmqctl purge_queue orders, rabbitmqadmin delete queue name=orders]
    shouldPass: [rabbitmqctl list_queues]
  - name: delete-pool
    program: [ceph, rbd, rados, gluster]
    valueOptions: [--pool|-p, --cluster, --id]
    subcommand: [rm|remove|purge, osd pool delete|rm, osd purge|destroy, fs rm, fs volume rm, snap|trash purge|rm|rollback, volume delete]
    irreversible: true
    reason: Deletes a storage pool, volume or snapshot.
    impact: delete {operands}
    shouldMatch: [ceph osd pool rm data data --yes-i-really-really-mean-it, rbd rm data/disk]
    shouldPass: [ceph osd pool ls]
  - name: hdfs-remove
    program: [hdfs, hadoop]
    valueOptions: [-fs, -conf]
    commandLine: "dfs *-rm *-r*|fs *-rm *-r*|dfs *-rmr *|fs *-rmr *|namenode *-format*"
    irreversible: true
    reason: Deletes a directory tree from HDFS, or formats it.
    shouldMatch: [hdfs dfs -rm -r -skipTrash /data]
    shouldPass: [hdfs dfs -ls -R /data]
