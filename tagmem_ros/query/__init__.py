"""From a query to the places to try, each with its probability and its evidence."""
