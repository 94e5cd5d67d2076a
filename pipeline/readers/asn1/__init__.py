"""Files of ASN.1 BER records."""
