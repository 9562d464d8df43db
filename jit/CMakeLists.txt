# The agent compiles these files again with its own flags, so they throw nothing and use no other library.
folder_library(jit)
