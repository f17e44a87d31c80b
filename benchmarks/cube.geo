// The unit cube, for Gmsh to fill with tetrahedra.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1, 1, 1};
Physical Volume("cube") = {1};
Mesh.MeshSizeFromPoints = 0;
