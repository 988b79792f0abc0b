"""Detector and Tracker."""
