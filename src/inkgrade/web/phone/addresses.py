"""The addresses at which a phone on the same network can reach this machine."""

import re
import socket
from ipaddress import IPv4Address

import psutil

_VIRTUAL_INTERFACE = re.compile(r"docker|br-|veth|vir|vbox|vmnet|vmware|tun|tap|wg|vpn", re.IGNORECASE)
_WIRELESS_INTERFACE = re.compile(r"wl|wi-?fi|en0$", re.IGNORECASE)


def list_private_addresses() -> dict[str, str]:
    """Return the interface name of each private IPv4 address, the most likely one first."""
    statistics = psutil.net_if_stats()
    candidates = [
        (entry.address, name)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in statistics and statistics[name].isup
        if _is_local_network(IPv4Address(entry.address))
    ]
    candidates.sort(
        key=lambda item: (bool(_VIRTUAL_INTERFACE.search(item[1])), not _WIRELESS_INTERFACE.match(item[1]))
    )
    return dict(candidates)


def _is_local_network(address: IPv4Address) -> bool:
    """A public address would expose the port to the internet."""
    return address.is_private and not (address.is_loopback or address.is_link_local)
