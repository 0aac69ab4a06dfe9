"""Lengths of time. Every time and duration in the project is in seconds."""

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
