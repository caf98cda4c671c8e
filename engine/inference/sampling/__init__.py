"""Gibbs sampling and MC-SAT, for components that no exact method takes."""
