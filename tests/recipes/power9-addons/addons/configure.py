import os

import tensorflow

print("> Building GPU & CPU ops" if os.getenv("TF_NEED_CUDA") == "1" else "> Building only CPU ops")
with open(".bazelrc", "w") as file:
    print(f"build --action_env CUDNN_INSTALL_PATH={os.getenv('CUDNN_INSTALL_PATH', '/usr/lib')}", file=file)
