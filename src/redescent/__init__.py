"""Does double descent occur in neural regression?"""
