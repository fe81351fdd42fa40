# A rectangle in an image, in pixels from the top left corner. A width of 0 means no box.
uint32 x
uint32 y
uint32 width
uint32 height
