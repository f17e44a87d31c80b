#include "support/testing.hpp"

#include <partita/assembly/cell_values.hpp>
#include <partita/assembly/dofs.hpp>
#include <partita/assembly/element_assembler.hpp>
#include <partita/assembly/subassembled_matrix.hpp>
#include <partita/sparse/matrix_product.hpp>

namespace partita::test {
namespace {

/// Cells of one to five random nodes, dealt to the ranks at random. Ids are the same on every rank.
struct RandomCells {
  static constexpr GlobalId count = 40;

  RandomCells(int seed, int components, GlobalId nodes = 25)
      : salt(seed), node_count(nodes), mine(random_partition(world(), count, 1).own_nodes()),
        dofs(make_dofs(components)) {}

  std::vector<GlobalId> nodes_of(GlobalId cell) const {
    const auto node = [&](GlobalId k) { return static_cast<GlobalId>(hash_of(salt, cell, k) % node_count); };
    return {std::from_range,
            std::views::iota(0, 1 + static_cast<int>(hash_of(salt, cell) % 5)) | std::views::transform(node)};
  }

  std::vector<GlobalId> ids_of(GlobalId cell) const {
    std::vector<GlobalId> ids;
    for (const int size = dofs.partition().block_size(); const GlobalId node : nodes_of(cell)) {
      ids.append_range(std::views::iota(node * size, (node + 1) * size));
    }
    return ids;
  }

  CellDofs make_dofs(int components) const {
    Partition partition = random_partition(world(), node_count, salt);
    partition = partition.with_more_ghosts(
        std::vector(std::from_range,
                    mine | std::views::transform([&](GlobalId cell) { return nodes_of(cell); }) | std::views::join));
    Jagged<LocalId> cells;
    for (const GlobalId cell : mine) {
      cells.push_back(nodes_of(cell) | std::views::transform([&](GlobalId node) { return partition.to_local(node); }));
    }
    return {partition.with_block_size(components), cells};
  }

  int salt;
  GlobalId node_count;
  std::vector<GlobalId> mine;
  CellDofs dofs;
};

template <Scalar T> KOKKOS_FUNCTION void fill_randomly(GlobalId cell, auto& block) {
  for (Offset j = 0; j < block.cols(); ++j) {
    for (Offset i = 0; i < block.rows(); ++i) {
      block(i, j) += random_value<T>(cell, i, j);
    }
  }
}

template <Scalar T> Eigen::MatrixX<T> serial_sum(const RandomCells& rows, const RandomCells& columns) {
  Eigen::MatrixX<T> sum =
      Eigen::MatrixX<T>::Zero(rows.dofs.partition().global_size(), columns.dofs.partition().global_size());
  for (GlobalId cell = 0; cell < RandomCells::count; ++cell) {
    for (const auto [i, row] : std::views::enumerate(rows.ids_of(cell))) {
      for (const auto [j, column] : std::views::enumerate(columns.ids_of(cell))) {
        sum(row, column) += random_value<T>(cell, i, j);
      }
    }
  }
  return sum;
}

template <class T> class AssemblyOf : public testing::Test {};
using RealAndComplex = testing::Types<double, std::complex<float>>;
TYPED_TEST_SUITE(AssemblyOf, RealAndComplex);

TYPED_TEST(AssemblyOf, RandomCellsGiveTheSerialSumOnTheHostAndInKernels) {
  using T = TypeParam;
  for (const auto [height, width] : {BlockShape{1, 1}, BlockShape{3, 3}, BlockShape{2, 1}}) {
    const RandomCells rows(2, height);
    const RandomCells columns(3, width, 11);
    const Mirrored<GlobalId> ids(HostArray<GlobalId>("cells", rows.mine));
    const GlobalId* const on_device = ids.device.data();
    ElementAssembler<T> assembler({{rows.dofs, columns.dofs}});
    auto [a, b] = assembler.assemble([&](LocalId cell, auto& ke, auto& fe) {
      fill_randomly<T>(rows.mine[cell], ke);
      fe = ke.rowwise().sum();
    });
    const Eigen::MatrixX<T> expected = serial_sum<T>(rows, columns);
    EXPECT_TRUE(dense(a).isApprox(expected));
    EXPECT_TRUE(column_of(b).isApprox(expected.rowwise().sum()));
    assembler.refill_matrix(
        a, in_kernel<15>(KOKKOS_LAMBDA(LocalId cell, auto& ke) { fill_randomly<T>(on_device[cell], ke); }));
    EXPECT_TRUE(dense(a).isApprox(expected));
  }
}

TEST(Assembly, ASubassembledMatrixMultipliesAsTheMergedOneDoes) {
  const RandomCells cells(4, 2);
  const Partition& partition = cells.dofs.partition();
  const SubassembledMatrix<double> a(
      partition, ElementAssembler<double>(cells.dofs.unshared()).assemble_matrix([&](LocalId cell, auto& ke) {
        fill_randomly<double>(cells.mine[cell], ke);
      }));
  const Eigen::MatrixXd expected = serial_sum<double>(cells, cells);
  const Vector x = random_vector<double>(partition, 1);
  Vector y(partition);
  a.apply(x, y);
  EXPECT_TRUE(column_of(y).isApprox(expected.lazyProduct(column_of(x))));
  EXPECT_TRUE(column_of(a.diagonal()).isApprox(expected.diagonal()));
}

TEST(Assembly, MirroredElementsGiveAnExactlySymmetricMatrix) {
  const Dofs dofs = number_dofs(world(), std::vector<std::vector<int>>{{rank(), rank() + 1}}, {.components = 2});
  const Eigen::MatrixXd a =
      dense(ElementAssembler<double>(dofs, Mirror::symmetric).assemble_matrix([](LocalId, auto& ke) {
        fill_randomly<double>(rank(), ke);
      }));
  EXPECT_TRUE(a == a.transpose());
  EXPECT_EQ(a(0, 1), random_value<double>(0, 0, 1));
}

TEST(Assembly, RepeatedDofsOfOneElementAddUp) {
  const Dofs dofs = number_dofs(world(), std::vector(rank() == ranks() - 1 ? 1 : 0, std::array{0, 1, 0, 1}));
  EXPECT_TRUE(dense(ElementAssembler<double>(dofs).assemble_matrix([](LocalId, auto& ke) { ke.setOnes(); })) ==
              Eigen::Matrix2d::Constant(4));
}

TEST(Assembly, RowsTooLongForAByteAreAssembledToo) {
  std::vector<std::array<int, 2>> spokes;
  for (int k = 1 + rank(); k <= 600; k += ranks()) {
    spokes.push_back({0, k});
  }
  const Matrix a = ElementAssembler<double>(number_dofs(world(), spokes)).assemble_matrix([](LocalId, auto& ke) {
    ke << 1, 2, 3, 4;
  });
  EXPECT_DOUBLE_EQ(a.frobenius_norm(), std::sqrt(600.0 * (600 + 4 + 9 + 16)));
}

TEST(Assembly, AGhostOfAnOwnNodeIsThatNodesColumn) {
  const Partition ring = Partition::on_one_rank(world(), 4).with_ghosts(std::vector<GlobalId>(rank() == 0 ? 1 : 0, 0));
  Jagged<LocalId> lists;
  for (LocalId k = 0; k < ring.own_size(); ++k) {
    lists.push_back({k, k + 1});
  }
  const Matrix a =
      ElementAssembler<double>(CellDofs(ring, lists)).assemble_matrix([](LocalId, auto& ke) { ke << 1, -1, -1, 1; });
  EXPECT_THAT(all_values(multiply(a, a).diagonal()), ElementsAre(6, 6, 6, 6));
}

class ChainAssembly : public testing::Test {
protected:
  CellDofs cells_of(Range elements) const {
    Jagged<LocalId> lists;
    for (GlobalId e = elements.begin; e < elements.end; ++e) {
      lists.push_back({chain.nodes.to_local(e), chain.nodes.to_local(e + 1)});
    }
    return {chain.nodes, lists};
  }

  Chain chain;
  CellDofs cells = cells_of(chain.elements);
};

TEST_F(ChainAssembly, ARefillAllocatesNothingAndSendsOnlyValues) {
  ElementAssembler<double> assembler(cells);
  const auto weighted = [&](LocalId cell, auto& ke) {
    ke << 1, -1, -1, 1;
    ke *= static_cast<double>(chain.elements.begin + cell + 1);
  };
  Matrix a = assembler.assemble_matrix([](LocalId, auto& ke) { ke.setConstant(nan); });
  const long allocated = allocations();
  const Traffic before = traffic();
  assembler.refill_matrix(a, weighted);
  if (!checked_build && !on_gpu) {
    EXPECT_EQ(allocations(), allocated);
    EXPECT_EQ((traffic() - before).bytes, 2 * sizeof(double) * chain.nodes.ghost_size());
  }
  EXPECT_THAT(all_values(a.diagonal()), ElementsAre(1, 3, 5, 7, 4));
}

TEST_F(ChainAssembly, SeveralSetsOfCellsShareAMatrixAndReadAVector) {
  const CellDofs last = cells_of(chain.elements.contains(3) ? Range{3, 4} : Range{});
  const CellValues<double> u(cells, vector_of(chain.nodes.without_ghosts(), {0, 1, 4, 9, 16}));
  ElementAssembler<double> assembler({cells, last});
  const auto [a, b] = assembler.assemble(
      [&](LocalId cell, auto& ke, auto& fe) {
        ke.setOnes();
        fe = u(cell);
      },
      [](LocalId, auto& ke, auto&) { ke(1, 1) = 10; });
  EXPECT_THAT(all_values(a.diagonal()), ElementsAre(1, 2, 2, 2, 11));
  EXPECT_THAT(all_values(b), ElementsAre(0, 2, 8, 18, 16));
  EXPECT_THAT(message_of([&] { return assembler.assemble_vector([](LocalId, auto&) {}); }),
              HasSubstr("1 element functions were given for 2 sets"));
}

}  // namespace
}  // namespace partita::test
