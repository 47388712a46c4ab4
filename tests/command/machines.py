"""Machines for the tests to run on: a sysfs tree for each, and the cards that PoCL passes for."""

import os
from dataclasses import dataclass, field
from pathlib import Path

# The drivers that the whole run may use, before any test narrows them.
VENDORS = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))

NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086
VGA, CONTROLLER_3D = 0x030000, 0x030200

IN_USE, ASLEEP = ("connected", "enabled"), ("connected", "disabled")
EMPTY = ("disconnected", "disabled")


@dataclass
class Card:
    name: str
    vendor: int
    bus: int
    query: str  # How its driver gives the address: see tests/layer/cards.c.
    connectors: dict = field(default_factory=dict)
    pci_class: int = VGA
    busy: int | None = None

    @property
    def address(self):
        return f"0000:{self.bus:02x}:00.0"

    def write(self, root, number):
        folder = root / "devices/pci0000:00" / self.address
        card = folder / f"drm/card{number}"
        card.mkdir(parents=True)
        (folder / f"drm/renderD{128 + number}").mkdir()
        (folder / "class").write_text(f"{self.pci_class:#08x}\n")
        if self.busy is not None:
            (folder / "gpu_busy_percent").write_text(f"{self.busy}\n")
        for name, (status, enabled) in self.connectors.items():
            connector = card / f"card{number}-{name}"
            connector.mkdir()
            (connector / "status").write_text(f"{status}\n")
            (connector / "enabled").write_text(f"{enabled}\n")
        (root / "bus/pci/devices").mkdir(parents=True, exist_ok=True)
        (root / "bus/pci/devices" / self.address).symlink_to(folder)


def two_identical_cards(screen=IN_USE, busy=0):
    """The driver lists the card with the screen first, and the bus has it second."""
    return [
        Card("Radeon", AMD, 0x0C, "amd", {"DP-1": EMPTY, "HDMI-A-1": screen}, busy=3),
        Card("Radeon", AMD, 0x03, "amd", {"DP-2": EMPTY, "HDMI-A-2": EMPTY}, busy=busy),
    ]


def laptop():
    """NVIDIA's driver shows no connectors unless it is told to."""
    return [
        Card("Iris Xe", INTEL, 0x00, "khr", {"eDP-1": IN_USE, "DP-1": EMPTY}),
        Card("GeForce", NVIDIA, 0x01, "nv"),
    ]


def server():
    return [Card("H200", NVIDIA, bus, "khr", pci_class=CONTROLLER_3D) for bus in (0x19, 0xBB)]


def variables(cards, root):
    """Writes the tree, and returns the environment in which the machine has these and a CPU."""
    for number, card in enumerate(cards):
        card.write(root, number)
    return {
        "CLFLEET_SYSFS": str(root),
        "CLFLEET_CARDS": ";".join(f"{c.vendor:x} {c.bus:x} {c.query} {c.name}" for c in cards),
        "POCL_DEVICES": " ".join(["pthread"] * (len(cards) + 1)),
    }
