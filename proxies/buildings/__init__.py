"""Proxy factories for buildings. Each model fits its footprint in `building_catalog.py`."""
