"""This machine's addresses, and which of them pupils should type."""

import ipaddress
import re
import socket

import ifaddr

from chalklm.server.settings import Settings

EVERYWHERE = ("0.0.0.0", "::")
_VIRTUAL = re.compile(r"^(docker|br-|bridge|veth|virbr|vmnet|vbox|u?tun|tap|wg|tailscale)|virtual|vmware|vpn", re.I)


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost" or host.endswith(".localhost")


def is_private(settings: Settings) -> bool:
    """Whether only this machine can reach the server, which then asks for no login."""
    return is_loopback(settings.host) and settings.public_url is None


def own_names() -> set[str]:
    name = socket.gethostname().lower()
    return {name, f"{name.partition('.')[0]}.local"}


def reachable_hosts(settings: Settings) -> list[str]:
    """The likeliest first. There is none if the server listens everywhere and the machine is on no network."""
    if settings.host not in EVERYWHERE:
        return [settings.host]
    found = [
        (bool(_VIRTUAL.search(adapter.nice_name)), address.is_link_local, str(address))
        for adapter in ifaddr.get_adapters()
        for entry in adapter.ips
        if entry.is_IPv4 and (address := ip_address(str(entry.ip))) and not address.is_loopback
    ]
    return [host for *_, host in sorted(found)]


def page_address(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"


def pupil_addresses(settings: Settings, scheme: str, port: int) -> list[str]:
    if settings.public_url:
        return [settings.public_url]
    return [page_address(scheme, host, port) for host in reachable_hosts(settings)]
