"""The four published networks. Keras is imported only when one of them is fitted or asked for a forecast."""
