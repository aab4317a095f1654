"""The simulated Pacific: a seasonal cycle, an El Niño that swings over a few years, and drifting anomalies.

Every field is a function of time and place, so the fleets and the files see the same ocean. Time is in months
since January of `FIRST_YEAR`, longitude in degrees east, and arguments broadcast against each other.
"""

import zlib

import numpy as np

FIRST_YEAR = 2015
YEARS = 100
PATTERNS = 6


def _bell(values: np.ndarray, centre: float | np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((values - centre) / width) ** 2)


def months_since_start(days: np.ndarray) -> np.ndarray:
    return (days - np.datetime64(f"{FIRST_YEAR}-01-01")).astype(float) / 365.25 * 12


class Ocean:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        shocks = self.chance("climate").normal(size=(12 * YEARS, 1 + PATTERNS))
        enso, strengths = np.zeros(len(shocks)), np.zeros((len(shocks), PATTERNS))
        for month in range(2, len(shocks)):
            enso[month] = 1.8 * enso[month - 1] - 0.83 * enso[month - 2] + 0.09 * shocks[month, 0]
            strengths[month] = 0.85 * strengths[month - 1] + 0.3 * shocks[month, 1:]
        self._enso, self._strengths = enso, strengths
        self._waves = self.chance("patterns").uniform(-1, 1, size=(PATTERNS, 3))

    def chance(self, purpose: str, year: int = 0) -> np.random.Generator:
        """A stream per purpose and year, so that simulating further leaves earlier draws as they were."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), year])

    def enso(self, time: np.ndarray) -> np.ndarray:
        return np.interp(time, np.arange(len(self._enso)) + 0.5, self._enso)

    def sst(self, time: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        normal = 2 + 27 * _bell(lat, 0, 30) - 3 * _bell(lat, 0, 8) * _bell(lon, 270, 35)
        season = lat / 10 * np.cos(2 * np.pi * (time - 7.5) / 12)
        el_nino = self.enso(time) * (1.5 * _bell(lat, 0, 8) * _bell(lon, 220, 40) - 0.4)
        return normal + season + el_nino + 0.8 * self._anomaly(time, lat, lon, wavelength=40)

    def frontal_sst(self, time: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """SST with the meanders that only a fine grid resolves."""
        return self.sst(time, lat, lon) + 1.2 * self._anomaly(time, lat, lon, wavelength=4)

    def ssh(self, time: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        tilt = 0.1 * self.enso(time) * _bell(lat, 0, 12) * (lon - 190) / 50
        return 0.6 * _bell(np.abs(lat), 17, 16) + tilt + 0.05 * self._anomaly(time, lat, lon, wavelength=25)

    def chl(self, time: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        upwelling = _bell(lat, 0, 6) * (1 - 0.3 * self.enso(time))
        return 0.06 * np.exp(upwelling + 0.09 * (26 - self.sst(time, lat, lon)))

    def temperature(self, time: np.ndarray, depth: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        thermocline = 110 + 250 * self.ssh(time, lat, lon)
        return 4 + (self.sst(time, lat, lon) - 4) / (1 + np.exp((depth - thermocline) / 60))

    def salinity(self, time: np.ndarray, depth: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        evaporation = 1.2 * _bell(np.abs(lat), 22, 12) + 0.002 * (lon - 180) + 0.1 * np.sin(2 * np.pi * time / 12)
        return 34.4 + evaporation * _bell(depth, 80, 160)

    def fish(self, species: str, time: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Expected CPUE: tuna in fish per 1000 hooks, squid in tonnes per day."""
        if species == "OFJ":
            return 0.3 + 3.5 * _bell(self.frontal_sst(time, lat, lon), 15, 2)
        sst = self.sst(time, lat, lon)
        if species == "ALB":
            return 1 + 24 * _bell(sst, 21.5, 3) * (self.chl(time, lat, lon) / 0.1) ** 0.3
        return 0.3 + 6 * _bell(sst, 29, 3) * np.exp(4 * (0.35 - self.ssh(time, lat, lon)))

    def _anomaly(self, time: np.ndarray, lat: np.ndarray, lon: np.ndarray, wavelength: float) -> np.ndarray:
        months = np.arange(len(self._strengths)) + 0.5
        total = np.zeros(())
        for strength, (north, east, phase) in zip(self._strengths.T, self._waves, strict=True):
            pattern = np.sin(2 * np.pi * ((north * lat + east * lon) / wavelength + phase))
            total = total + np.interp(time, months, strength) * pattern
        return total
