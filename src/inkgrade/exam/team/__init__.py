"""Marking by several people: roles, allocation, anonymity, double valuation and revaluation."""
