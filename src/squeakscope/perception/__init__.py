"""The feature-based model of hearing (Kar et al. 2022, eLife 11:e78278), and changes to the sounds it hears."""
