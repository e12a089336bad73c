"""The denoising methods. Each is one module, or one package if it has helpers of its own."""
