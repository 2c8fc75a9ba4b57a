"""Rewards to start from, for reinforcement learning. Each file defines `reward`."""
