"""Find out whether a directory is on a network share."""

import sys
from functools import lru_cache
from pathlib import Path

_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "ceph", "lustre"}
    | {"fuse.sshfs", "fuse.glusterfs", "fuse.rclone", "fuse.s3fs", "fuse.gvfsd-fuse"}
)


@lru_cache(maxsize=256)  # the web app opens an exam for each request
def is_network_share(directory: Path) -> bool:
    """`directory` must be resolved, which on Windows also turns a mapped drive into its UNC path."""
    if sys.platform == "win32":
        return not directory.drive.endswith(":")
    import psutil

    # A later mount hides an earlier one at the same point.
    type_by_mount = {Path(item.mountpoint): item.fstype for item in psutil.disk_partitions(all=True)}
    types = (type_by_mount[path] for path in (directory, *directory.parents) if path in type_by_mount)
    return next(types, None) in _NETWORK_TYPES
