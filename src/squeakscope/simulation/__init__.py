"""Recordings with known calls: the training set of the shipped networks, and ground truth for tests."""
