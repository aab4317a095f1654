"""A space-time Gaussian process on the square root of CPUE, solved by a Kalman filter on a spatial basis."""
