targets = ["gfx803", "gfx900"]
