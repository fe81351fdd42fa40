# The generated msg, srv and action packages live in another folder of the same name.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
