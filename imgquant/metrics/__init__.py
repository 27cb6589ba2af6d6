"""Full-reference image quality metrics on packed pixels: PSNR, SSIM, CIEDE2000 and SSIMULACRA2."""
