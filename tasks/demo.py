"""A small simulated flight on disk."""

from pathlib import Path

from crackcore.simulate.flight import Flight, simulate


def write_flight(folder: Path, flight: Flight) -> Path:
    for path, data in flight.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def make_demo(folder: Path) -> str:
    """Writes the flight, and says what was drawn, for comparison with what is found."""
    flight = simulate()
    write_flight(folder, flight)
    cracks = ", ".join(f"{crack.width_mm:g} × {crack.length_mm:.0f}" for crack in flight.cracks)
    return f"Simulated a flight in {folder}, along a pier with {len(flight.cracks)} cracks: {cracks} mm."
