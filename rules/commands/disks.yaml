without: [--version|-V]
takesOperands: true
lesson: No snapshot contains a device, a volume or a partition table.
alternative: Show the user `lsblk -f`, and let them run it.
rules:
  - name: format
    program: [mkfs*, mke2fs, mkswap, mkdosfs, mkntfs, newfs*, blkdiscard, mkudffs, mkexfatfs]
    operands: /dev/*
    without: [--dry-run]
    irreversible: true
    reason: Erases everything on a device.
    impact: erase {operands}
    shouldMatch: [mkfs.ext4 /dev/sdb1, sudo mkfs -t xfs /dev/nvme0n1, mkswap $DEVICE]
    shouldPass: [mkfs.ext4 disk.img, mkfs.ext4 -V]
  - name: wipe-signatures
    program: wipefs
    with: [--all|-a|--offset|-o]
    without: [--no-act|-n]
    operands: /dev/*
    irreversible: true
    reason: Erases a device's file system signatures.
    impact: erase {operands}
    shouldMatch: [wipefs -af /dev/sdb]
    shouldPass: [wipefs /dev/sdb, wipefs -an /dev/sdb]
  - name: partition
    program: [fdisk, sfdisk, gdisk, cfdisk]
    operands: /dev/*
    without: [--list|-l|--list-details|-x|--dump|-d|--json|-J|--show-size|-s|--list-free|-F|--verify|--no-act|-n|--show-geometry|-g]
    irreversible: true
    reason: Rewrites a device's partition table.
    impact: repartition {operands}
    shouldMatch: [fdisk /dev/sdb, sfdisk --delete /dev/sdb 1]
    shouldPass: [fdisk -l /dev/sdb, sfdisk --dump /dev/sdb]
  - name: partition-sgdisk
    program: sgdisk
    with: [--zap|-z|--zap-all|-Z|--clear|-o|--delete|-d|--new|-n|--largest-new|-N|--load-backup|-l|--replicate|-R]
    without: [--pretend|-P]
    operands: /dev/*
    irreversible: true
    reason: Rewrites a device's partition table.
    shouldMatch: [sgdisk --zap-all /dev/sdb]
    shouldPass: [sgdisk -p /dev/sdb]
  - name: partition-parted
    program: parted
    valueOptions: [--align|-a]
    subcommand: "/dev/* ** mklabel|mktable|mkpart|rm|resizepart"
    irreversible: true
    reason: Rewrites a device's partition table.
    shouldMatch: [parted -s /dev/sdb mklabel gpt]
    shouldPass: [parted /dev/sdb print, parted disk.img mklabel gpt]
  - name: destroy-dataset
    program: [zfs, zpool]
    subcommand: destroy|rollback|labelclear
    without: [-n]
    irreversible: true
    reason: Destroys a pool, dataset or snapshot, or the changes since one.
    impact: destroy {operands}
    shouldMatch: [zfs destroy -r tank/data, zpool destroy tank]
    shouldPass: [zfs destroy -nv tank/data, zfs list]
  - name: remove-volume
    program: [lvremove, vgremove, pvremove, lvreduce, pvcreate]
    without: [--test|-t|-h]
    irreversible: true
    reason: Removes, shrinks or overwrites a volume, with its data.
    impact: affect {operands}
    shouldMatch: [lvremove -f vg/data]
    shouldPass: [lvremove --test vg/data]
  - name: shrink-volume
    program: lvresize
    with: [--size|-L|--extents|-l=-*]
    without: [--test|-t]
    irreversible: true
    reason: Shrinks a volume, which discards the data at its end.
    shouldMatch: [lvresize -L -10G vg/data]
    shouldPass: [lvresize -L +10G vg/data]
  - name: erase
    program: [cryptsetup, btrfs, nvme, diskutil, lvm]
    subcommand: [luksFormat|luksErase|erase|format|sanitize|eraseDisk|eraseVolume|zeroDisk|partitionDisk|reformat|secureErase,
      luksKillSlot|delete-ns|lvremove|vgremove|pvremove, subvolume|subvol|sub delete|del, apfs deleteVolume|deleteContainer]
    irreversible: true
    reason: Erases a device, its keys or a subvolume.
    impact: erase {operands}
    shouldMatch: [cryptsetup luksFormat /dev/sdb1, btrfs subvolume delete /srv/data]
    shouldPass: [cryptsetup status data, nvme list]
  - name: erase-raid-metadata
    program: mdadm
    with: [--zero-superblock|--create|-C]
    irreversible: true
    reason: Overwrites the RAID metadata of devices.
    shouldMatch: [mdadm --zero-superblock /dev/sdb1]
    shouldPass: [mdadm --detail /dev/md0]
  - name: secure-erase
    program: hdparm
    with: [--security-erase|--security-erase-enhanced|--trim-sector-ranges]
    irreversible: true
    reason: Erases everything on a device.
    shouldMatch: [hdparm --security-erase NULL /dev/sdb]
    shouldPass: [hdparm -I /dev/sdb]
  - name: write-test
    program: badblocks
    with: [-w]
    operands: /dev/*
    irreversible: true
    reason: Overwrites a device with test patterns.
    shouldMatch: [badblocks -wsv /dev/sdb]
    shouldPass: [badblocks -sv /dev/sdb]
