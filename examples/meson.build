executable('blur', 'blur.c', dependencies: clfleet)
