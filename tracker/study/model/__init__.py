"""What a design is made of: visits, blocks, slides, forms, settings and texts."""
