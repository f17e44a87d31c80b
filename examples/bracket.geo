// A bracket on a wall, with three holes. The smallest is lined with an insert, and heated from inside.
SetFactory("OpenCASCADE");
Point(1) = {0, -0.7, 0}; Point(2) = {4, 0, 0}; Point(3) = {4, 0.7, 0}; Point(4) = {0, 0.7, 0};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Circle(5) = {0.9, 0.08, 0, 0.38}; Circle(6) = {2.2, 0.19, 0, 0.29};
Circle(7) = {3.4, 0.3, 0, 0.25}; Circle(8) = {3.4, 0.3, 0, 0.14};
Curve Loop(1) = {1:4}; Curve Loop(2) = {5}; Curve Loop(3) = {6}; Curve Loop(4) = {7}; Curve Loop(5) = {8};
Plane Surface(1) = {1, 2, 3, 4};
Plane Surface(2) = {4, 5};
Physical Curve("wall") = {4};
Physical Curve("heated") = {8};
Physical Surface("plate") = {1};
Physical Surface("insert") = {2};
Mesh.MeshSizeMax = 0.04;
