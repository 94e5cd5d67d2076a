"""From the schemas of other tools to structure documents. Importers only write XML."""
