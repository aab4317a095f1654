"""Tells the fish from the boats: the effects of vessels and gear, estimated together with the fish's own field."""
