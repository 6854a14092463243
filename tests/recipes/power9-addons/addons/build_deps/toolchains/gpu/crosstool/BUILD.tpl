toolchains = {
    "k8": ":cc-compiler-local",
}
