"""The one runner that takes recordings through denoising, detection, measurement and typing."""
