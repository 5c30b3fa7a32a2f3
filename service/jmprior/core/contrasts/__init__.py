"""From statements about subjects A and B (rows, a curve or trajectories) to the matrix of differences."""
