"""The light of an arc, measured on the residual. `arcs` chooses its pixels."""
