"""Reading measured projections and the geometry file that describes them."""
