# The agent compiles these files too, as it does those of jit/.
folder_library(protocol LINK jit)
